"""From side-scan logs, mosaics and pictures to contacts on a map."""
