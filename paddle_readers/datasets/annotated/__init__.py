"""Pictures with boxes, points, polygons or text."""
