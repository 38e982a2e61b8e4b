"""What a result records of its making, and the kinds of result that there are."""
