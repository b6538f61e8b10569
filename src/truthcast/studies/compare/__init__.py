"""Back-test learners and pools on one contest."""
