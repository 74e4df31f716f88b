"""Speed beside the peers, as ratios within one run. Run it with `make bench`."""
