"""Reviews that the API server would pass on, made to cost as much as they can.

objects.py     what they are built from
single.py      each presses on one limit
combined.py    each is a seeded mix that presses on many at once
"""
