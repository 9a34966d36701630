"""Measure a filter on labelled mail: `examples` reads it, `replay` scores it, `metrics` and `report` judge that."""
