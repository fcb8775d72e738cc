"""What pods lose when a pool's nodes are replaced by others.

loss.py        the impact on one pool, and its risks
refresh.py     that of a refresh
subpools.py    each pool in each zone, before and after, from the real nodes where there are any
forecast.py    which pods fit nowhere afterwards
rehearsal.py   whether the others all find a node, within the pools' maximums
"""
