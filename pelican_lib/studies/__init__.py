"""From records to verdicts: a study's runs, their trials, estimates over those, and claims."""
