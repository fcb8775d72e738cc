"""What a machine should reserve: formulas, overrides, and pods per node."""
