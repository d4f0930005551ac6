"""Our engines beside the usual tools: the same cores, precision and input."""
