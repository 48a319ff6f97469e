"""The imagery archive: STAC catalogues, ranked by what an earthquake makes worth having."""
