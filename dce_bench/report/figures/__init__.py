"""Drawing. Colour never carries meaning alone: lines, markers or lightness differ too."""
