// What both pages use. The files of a page are joined into one module.
export const byId = (id) => document.getElementById(id);
export const data = JSON.parse(byId("data").textContent);
export const theme = (name) => getComputedStyle(document.body).getPropertyValue(name);

export function element(tag, properties, ...children) {
	const made = Object.assign(document.createElement(tag), properties);
	made.append(...children);
	return made;
}

export function duration(ns) {
	const [size, unit] = [
		[1e9, "s"],
		[1e6, "ms"],
		[1e3, "µs"],
	].find(([least]) => Math.abs(ns) >= least) ?? [1, "ns"];
	return `${Number((ns / size).toPrecision(3))} ${unit}`;
}

// Clears a canvas and sizes it for the screen's pixels.
export function surface(canvas, height) {
	canvas.style.height = `${height}px`;
	const width = canvas.clientWidth;
	const density = Math.min(devicePixelRatio, 30000 / height);
	canvas.width = width * density;
	canvas.height = height * density;
	const pen = canvas.getContext("2d");
	pen.scale(density, density);
	pen.font = "12px ui-monospace, monospace";
	return { pen, width };
}

export function onLookChange(draw) {
	addEventListener("resize", draw);
	matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
}

byId("notes").hidden = !data.notes.length;
for (const note of data.notes) {
	byId("notes").append(
		element("p", {}, note.message, element("span", { className: "faint" }, note.hint ? ` (${note.hint})` : "")),
	);
}
