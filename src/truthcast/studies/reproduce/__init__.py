"""The papers' figures and claims, recomputed by the code that ships."""
