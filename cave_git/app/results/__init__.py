"""The parts that many results share: rows, problems and shapes."""
