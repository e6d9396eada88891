"""Tables and labelled text that are held in memory."""
