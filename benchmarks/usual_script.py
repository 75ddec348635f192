"""What an analyst would write: geopandas, scikit-learn for K = 1..20, and a folium map.

python -m benchmarks.usual_script ACCIDENTS OUT.html
"""

import sys

import folium
import geopandas as gpd
import numpy as np
import pandas as pd
from folium.plugins import HeatMap
from sklearn.cluster import KMeans

source, page = sys.argv[1:]
if source.endswith(".csv"):
    table = pd.read_csv(source).dropna()
    accidents = gpd.GeoSeries.from_xy(table.iloc[:, -2], table.iloc[:, -1], crs=4326)
else:
    accidents = gpd.read_file(source).geometry
flat = accidents.to_crs(accidents.estimate_utm_crs())
fits = [KMeans(k, n_init=10, random_state=0).fit(flat.get_coordinates()) for k in range(1, 21)]
wcss = np.array([fit.inertia_ for fit in fits])
best = fits[np.argmax(np.linspace(wcss[0], wcss[-1], len(wcss)) - wcss)]
sites = gpd.GeoSeries.from_xy(*best.cluster_centers_.T, crs=flat.crs).to_crs(4326)

canvas = folium.Map([sites.y.mean(), sites.x.mean()])
HeatMap(np.column_stack([accidents.y, accidents.x]).tolist()).add_to(canvas)
for site in sites:
    folium.Marker([site.y, site.x]).add_to(canvas)
canvas.save(page)
