"""Earthquakes: records, association of picks, predicted shaking and significance."""
