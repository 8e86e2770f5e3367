"""A person's judgement of a survey: the decisions, what they make of the contacts, and the page that takes them."""
