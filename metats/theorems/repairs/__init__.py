"""Our own bounds. Each module here is found by the index, and lists its `THEOREMS`.

Where a result has several readings, the first is the default.
"""
