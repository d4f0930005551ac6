"""The library behind *Pelican Soup: the executable book*."""
