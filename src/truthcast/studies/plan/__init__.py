"""Choosing a prize method before a contest: what each pays for exaggerating, and what for skill."""
