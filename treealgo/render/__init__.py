"""A tree for people to look at: text, SVG, HTML, Graphviz and Mermaid."""
