"""One reader for each file format. Each gives columns of cells; none decides their types."""
