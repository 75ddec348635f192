"""Any file of shapes as a GeoDataFrame."""

from typing import Any

from siting.inputs.sources import local_file


def read_geodata(source: Any, crs: str | None = None) -> Any:
    """A file, `FILE#LAYER` or GeoDataFrame, with every column, in WGS84."""
    import geopandas

    if isinstance(source, str):
        path, layer = local_file(source)
        source = geopandas.read_file(path, layer=layer)
    return (source if source.crs else source.set_crs(crs or 4326)).to_crs(4326)
