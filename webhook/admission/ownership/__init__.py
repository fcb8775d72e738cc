"""Whose each setting of a pool's kubelet block is, and what an update does to it.

Each pool goes through three steps, the same for a reserved key as for a copy of the Shoot level:

    wish  = unmerge(pool)               the block without our leaves. This step knows the client
    ours  = decide(wish, intent)        keep, compute or drop
    block = layer(Shoot, ours, wish)    the later layer wins

`steps.py` runs them for what the update itself calls for, and `optional.py` for a request or a mode, which can wait.
`plan.py` does both for all pools, and writes the record. U1 to U13 are the rows of the table in `docs/reservations.md`.
"""
