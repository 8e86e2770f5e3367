"""Generated side-scan sonar: a height field with wrecks, and what a sonar records of it. Lengths are metres."""
