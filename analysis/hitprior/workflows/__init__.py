"""Everything that a report computes, as frozen results. Nothing here is worded or drawn."""
