"""From result folders to the lake and to reports."""
