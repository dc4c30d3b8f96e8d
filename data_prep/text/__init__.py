"""Raw text: its words, its paragraphs and its parsing."""
