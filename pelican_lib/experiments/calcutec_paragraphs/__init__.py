"""Write a Calcutec prompt in fewer paragraphs, to find why long prompts fail."""
