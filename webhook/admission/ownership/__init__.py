"""Whose each setting of a pool's kubelet block is, and so what the block becomes.

    history    the stored and the incoming record        history.py
    trigger    why a pool is computed or withdrawn       triggers.py
    read       ours, the user's, removed, handed back    facts.py, copies.py
    fate       one for each managed key                  fates.py
    render     the block, and the record's entry         render.py

`plan.py` takes each pool through these. The result depends on the stored pool and on what the user sent, not on
whether a client sends our own values back, drops them, or sends old ones, nor on how often the API server calls.
U1 to U11 are the rows of the update table in `docs/reservations.md`.
"""
