// The sites that the what-if shows, as a file for `evaluate`. Other sites get another name, so that
// a browser never renames a download and leaves the command to read an earlier one.
Siting.editedSites = function ({ shown, data, today }) {
  const { sites, scene } = shown;
  const column = data.capacityColumn;
  const closed = new Set(scene.closed.map((unit) => unit.key));
  const served = new Map(
    scene.sites.map((s) => [s.key + Boolean(s.existing), s.figures?.accidents]),
  );
  const idOf = new Map(today.map((unit) => [unit.key, unit.id]));
  const features = [...today, ...sites.filter((site) => !site.existing)].map((site) => {
    const { key, from, existing = false, lon, lat } = site;
    const moved = !existing && closed.has(from);
    const properties = { id: from === key ? "" : site.id, name: moved ? "" : site.name, existing };
    if (idOf.size) properties.closes = existing && closed.has(key);
    if (idOf.size) properties.moved_from = moved ? idOf.get(from) : "";
    // That a site serves none tells a table with no row for it from a mistyped id.
    properties.accidents = served.get(key + existing) ?? (properties.closes ? 0 : null);
    if (column) properties[column] = site.figures?.capacity ?? null;
    return { type: "Feature", properties, geometry: { type: "Point", coordinates: [lon, lat] } };
  });
  const text = JSON.stringify({ type: "FeatureCollection", features });
  let digest = 0x811c9dc5; // FNV-1a
  for (let at = 0; at < text.length; at++)
    digest = Math.imul(digest ^ text.charCodeAt(at), 0x1000193);
  return { text, name: `edited-sites-${(digest >>> 0).toString(16).padStart(8, "0")}.geojson` };
};
