// Conveniences for the organiser: every page works without this.
