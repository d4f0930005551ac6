"""Generate text with a local model or a server, and score continuations with a local one.

``interface`` says what every backend does. ``local`` and ``server`` are the backends, and
``tokens`` serves models that have no tokenizer. Nothing here knows a task.
"""
