"""The tasks of Bueno et al.: prompts with rationales and markup, and a verifier of each step."""
