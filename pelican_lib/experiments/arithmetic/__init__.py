"""Multi-step against single-step equations, with the coverage control (Table 3)."""
