"""`rollout`: moving a fleet onto today's values, or off ours, in waves.

goal.py        what the operator asks for
causes.py      why a pool is left, and what to do about that
ledger.py      the Shoots that it has started, as its Lease keeps them. It believes nothing else about its own doings
progress.py    how far Gardener has got with one of those
assess.py      one Shoot: the pools that are left, and what holds them up
obstacles.py   what keeps a whole Shoot from starting
stages.py      which Shoots must be done before others start
wave.py        all Shoots: their order, the budgets, and when to stop
allowance.py   how much of a pass one project may take
cluster/       the reading and the writing
"""
