// The profile page: its controls, time strip and tables.
const MOST_FUNCTIONS = 200;
const untouched = { thread: -1, from: 0, to: data.slices - 1, isInverted: false, chosen: -1 };
const state = {
	...untouched,
	event: 0,
	sort: data.isDifference ? "change" : "self",
	isAscending: false,
	matches: null,
};
const noEvent = { name: "no event", samples: 0, threads: [], node: [] };
const currentEvent = () => data.events[state.event] ?? noEvent;
let shown;
let other;
let functions;

const amount = (weight) => (currentEvent().isTime ? duration(weight) : weight.toLocaleString("en"));
const signed = (weight) => (weight > 0 ? "+" : "") + amount(weight);
const percent = (weight) => `${((100 * weight) / (shown.total[0] || 1)).toFixed(2)}%`;
// In a difference, event 0 is the new side.
const growth = (own, others) => (state.event ? others - own : own - others);

function colour(box, lightness) {
	if (state.matches?.[box.frame]) return `hsl(290 70% ${lightness}%)`;
	if (data.isDifference) {
		const change = growth(box.weight, box.other) / Math.max(box.weight, box.other);
		return `hsl(${change > 0 ? 4 : 215} ${Math.min(170 * Math.abs(change), 90)}% ${lightness + 2}%)`;
	}
	const isPlain = state.matches || !isFunction(box.frame) || nameOf(box.frame).startsWith("[");
	const hue = binaryOf(box.frame).startsWith("[kernel") ? 205 : 14 + (((data.homes[box.frame] ?? 0) * 17) % 32);
	return `hsl(${hue + ((box.frame * 7) % 9)} ${isPlain ? 6 : lightness + 14}% ${lightness + ((box.frame * 3) % 5)}%)`;
}

const flame = new FlameGraph(byId("flame"), {
	colour,
	describe(box) {
		const change = data.isDifference ? `, ${signed(growth(box.weight, box.other))}` : "";
		byId("status").textContent =
			`${percent(box.weight)} (${amount(box.weight)}${change})  ${nameOf(box.frame)}  ${binaryOf(box.frame)}`;
	},
	choose: (box) => isFunction(box.frame) && choose(box.frame),
});

const columns = [
	{ key: "self", title: "Self", className: "number", text: (row) => percent(row.self) },
	{ key: "total", title: "Total", className: "number", text: (row) => percent(row.total) },
	...(data.isDifference
		? [{ key: "change", title: "Change", className: "number", text: (row) => signed(row.change) }]
		: []),
	{ key: "name", title: "Function", className: "name", text: (row) => row.name },
	{ key: "binary", title: "Binary", className: "binary", text: (row) => row.binary },
];

function functionRow(frame, cells) {
	const row = element(
		"tr",
		{ tabIndex: 0, title: nameOf(frame), frame },
		...cells.map(([className, text]) => element("td", { className }, text)),
	);
	row.onclick = () => choose(frame);
	row.onkeydown = (event) => {
		if (event.key === "Enter") choose(frame);
		const next = { ArrowDown: row.nextSibling, ArrowUp: row.previousSibling }[event.key];
		if (next) event.preventDefault();
		next?.focus();
	};
	return row;
}

function listNeighbours(id, weights) {
	const frames = [...weights.keys()]
		.filter((frame) => weights[frame] && isFunction(frame))
		.sort((a, b) => weights[b] - weights[a]);
	byId(id).replaceChildren(
		...frames.slice(0, MOST_FUNCTIONS).map((frame) =>
			functionRow(frame, [
				["number", percent(weights[frame])],
				["name", nameOf(frame)],
			]),
		),
	);
}

function choose(frame) {
	state.chosen = frame;
	byId("chosen").textContent = frame < 0 ? "Choose a function to see its callers and callees." : nameOf(frame);
	listNeighbours("callers", frame < 0 ? [] : callersOf(shown, frame));
	listNeighbours("callees", frame < 0 ? [] : calleesOf(shown, frame));
	for (const row of byId("functions").children) row.ariaSelected = row.frame === frame;
}

function drawTable() {
	const value = (row) => (state.sort === "change" ? Math.abs(row.change) : row[state.sort]);
	const direction = state.isAscending ? 1 : -1;
	const rows = functions.filter((row) => !state.matches || state.matches[row.frame]);
	rows.sort((a, b) => direction * ((value(a) > value(b)) - (value(a) < value(b))));
	byId("functions").replaceChildren(
		...rows.slice(0, MOST_FUNCTIONS).map((row) =>
			functionRow(
				row.frame,
				columns.map((column) => [column.className, column.text(row)]),
			),
		),
	);
	if (rows.length > MOST_FUNCTIONS) {
		byId("functions").append(
			element(
				"tr",
				{},
				element(
					"td",
					{ colSpan: columns.length, className: "faint" },
					`Search to reach ${rows.length - MOST_FUNCTIONS} more.`,
				),
			),
		);
	}
	for (const column of columns)
		column.heading.ariaSort = column.key !== state.sort ? null : state.isAscending ? "ascending" : "descending";
	choose(state.chosen);
}

function drawStrip() {
	const { pen, width } = surface(byId("strip"), 44);
	const step = width / data.slices;
	const highest = Math.max(...shown.strip, 1);
	const colours = [theme("--line"), theme("--accent")];
	shown.strip.forEach((weight, slice) => {
		const height = Math.max((44 * weight) / highest, 1);
		pen.fillStyle = colours[Number(slice >= state.from && slice <= state.to)];
		pen.fillRect(slice * step, 44 - height, Math.max(step - 1, 1), height);
	});
	const time = (slice) => duration((slice * data.span) / data.slices);
	byId("range").textContent = `${time(state.from)} to ${time(state.to + 1)}; drag to choose`;
}

function search() {
	const wanted = byId("search").value.toLowerCase();
	const usual = data.isDifference ? "red grew and blue shrank; click to zoom" : "click to zoom";
	state.matches = wanted ? data.names.map((name) => name.toLowerCase().includes(wanted)) : null;
	byId("legend").textContent = wanted ? `${percent(weightOfMatches(shown, state.matches))} matches` : usual;
	drawTable();
}

function update(changes) {
	Object.assign(state, changes);
	shown = weigh(currentEvent(), state);
	other = data.isDifference ? weigh(data.events[1 - state.event], state) : shown;
	const own = byFunction(shown);
	const others = data.isDifference ? byFunction(other) : own;
	functions = [...data.names.keys()]
		.filter((frame) => isFunction(frame) && (own.total[frame] || others.total[frame]))
		.map((frame) => ({
			frame,
			name: nameOf(frame),
			binary: binaryOf(frame),
			self: own.self[frame],
			total: own.total[frame],
			change: growth(own.self[frame], others.self[frame]),
		}));
	const change = data.isDifference ? ` (${signed(growth(shown.total[0], other.total[0]))} from old to new)` : "";
	byId("summary").textContent =
		`${currentEvent().name}: ${amount(shown.total[0])} shown${change}, of ${currentEvent().samples.toLocaleString("en")} samples`;
	byId("invert").ariaPressed = state.isInverted;
	byId("thread").value = state.thread;
	search();
	flame.show((state.isInverted ? invertedTree : uprightTree)(shown, other));
	if (!data.isDifference) drawStrip();
}

function chooseEvent(event) {
	state.event = event;
	const threads = [...currentEvent().threads.entries()].sort(([, a], [, b]) => b.weight - a.weight);
	byId("thread").replaceChildren(new Option("All threads", -1));
	for (const [index, thread] of threads) byId("thread").append(new Option(`${thread.name} ${thread.tid}`, index));
	update({ thread: -1 });
}

function wireStrip(strip) {
	const within = (slice) => Math.max(0, Math.min(slice, data.slices - 1));
	const sliceAt = (event) => within(Math.floor((event.offsetX / strip.clientWidth) * data.slices));
	strip.onpointerdown = (down) => {
		const anchor = sliceAt(down);
		strip.setPointerCapture(down.pointerId);
		strip.onpointermove = (move) => {
			Object.assign(state, { from: Math.min(anchor, sliceAt(move)), to: Math.max(anchor, sliceAt(move)) });
			drawStrip();
		};
		strip.onlostpointercapture = () => {
			strip.onpointermove = null;
			update({});
		};
	};
	strip.onkeydown = (event) => {
		const step = { ArrowLeft: -4, ArrowRight: 4 }[event.key];
		if (step && event.shiftKey) update({ from: Math.min(within(state.from + step), state.to) });
		else if (step) update({ to: Math.max(within(state.to + step), state.from) });
	};
}

for (const column of columns) {
	const onclick = () => {
		state.isAscending = state.sort === column.key ? !state.isAscending : column.className !== "number";
		state.sort = column.key;
		drawTable();
	};
	column.heading = element("th", { className: column.className }, element("button", { onclick }, column.title));
	byId("headings").append(column.heading);
}
for (const [index, event] of data.events.entries())
	byId("event").append(new Option(data.isDifference ? ["Widths: new", "Widths: old"][index] : event.name, index));
byId("event").hidden = data.events.length < 2;
byId("thread").hidden = byId("time").hidden = Boolean(data.isDifference);
byId("event").onchange = () => chooseEvent(Number(byId("event").value));
byId("thread").onchange = () => update({ thread: Number(byId("thread").value) });
byId("invert").onclick = () => update({ isInverted: !state.isInverted });
byId("search").oninput = () => {
	search();
	flame.draw();
};
byId("reset").onclick = () => {
	byId("search").value = "";
	update(untouched);
};
addEventListener("keydown", (event) => {
	if (event.key !== "/" || event.target === byId("search")) return;
	event.preventDefault();
	byId("search").focus();
});
wireStrip(byId("strip"));
onLookChange(() => {
	flame.draw();
	drawStrip();
});
chooseEvent(0);
