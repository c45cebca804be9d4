"""From a Profile to a report: evidence, the rules that read it, the catalogue of fixes, and impact."""
