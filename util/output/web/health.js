// The health page.
const { findings } = data;
const LANE = 26;
const LABEL = 170;
const colours = { running: "#3fa66b", runnable: "#e5484d", blocked: "#e9a23b", stopped: "#8b7fd6" };
const meanings = { running: "running", runnable: "waiting for a CPU", blocked: "blocked", stopped: "stopped" };
const seconds = (value) => duration(value * 1e9);
let marked = null;

function draw() {
	const { pen, width } = surface(byId("lanes"), (data.lanes.length + 2) * LANE);
	const scale = (width - LABEL) / (findings.wall_seconds || 1);
	const { slot_seconds: lossSlot, ...losses } = findings.timeline;
	const stack = (row, slotSeconds, layers) => {
		const filled = [];
		for (const [colour, shares] of layers) {
			pen.fillStyle = colour;
			shares.forEach((share, slot) => {
				filled[slot] = Math.min((filled[slot] ?? 0) + share, 1);
				pen.fillRect(
					LABEL + slot * slotSeconds * scale,
					(row + 1) * LANE - filled[slot] * (LANE - 4),
					slotSeconds * scale + 0.4,
					Math.min(share, 1) * (LANE - 4),
				);
			});
		}
	};
	pen.fillStyle = theme("--ink");
	["time lost", ...data.lanes.map((lane) => `${lane.name} ${lane.tid}`)].forEach((label, row) =>
		pen.fillText(label, 0, (row + 2) * LANE - 8, LABEL - 8),
	);
	pen.fillStyle = theme("--faint");
	for (let tick = 0; tick < 5; tick++)
		pen.fillText(`| ${seconds((findings.wall_seconds * tick) / 5)}`, LABEL - 3 + ((width - LABEL) * tick) / 5, 16);
	stack(
		1,
		lossSlot,
		Object.values(losses).map((lost) => [theme("--accent"), lost.map((value) => value / lossSlot)]),
	);
	data.lanes.forEach((lane, row) =>
		stack(
			row + 2,
			data.slotSeconds,
			Object.entries(colours).map(([state, colour]) => [colour, lane[state].map((value) => value / 100)]),
		),
	);
	pen.strokeStyle = theme("--ink");
	for (const stall of findings.stalls) {
		const row = data.lanes.findIndex((lane) => lane.tid === stall.tid) + 2;
		pen.lineWidth = stall === marked ? 3 : 1;
		pen.strokeRect(LABEL + stall.start_seconds * scale, row * LANE + 3, stall.seconds * scale, LANE - 3);
	}
}

const cells = (number, text) => [element("td", { className: "number" }, number), element("td", { title: text }, text)];

byId("summary").append(
	element("strong", {}, findings.verdict),
	`: ${seconds(findings.lost_seconds)} of ${seconds(findings.wall_seconds)} lost to the runner. ${findings.reason ?? ""}`,
);
for (const [state, colour] of Object.entries(colours))
	byId("legend").append(element("span", { className: "key", style: `border-color: ${colour}` }, meanings[state]));
if (!data.lanes.length)
	byId("status").textContent = `The evidence (${findings.evidence}) does not follow single threads.`;
if (data.lanesLeftOut) byId("status").textContent = `${data.lanesLeftOut} later threads are left out.`;
for (const stall of findings.stalls) {
	const onfocus = () => {
		marked = stall;
		draw();
	};
	byId("stalls").append(
		element(
			"tr",
			{ tabIndex: 0, onfocus },
			...cells(
				seconds(stall.seconds),
				`${stall.comm ?? ""} at ${seconds(stall.start_seconds)}: ${stall.kind} ${stall.behind ? `behind ${stall.behind}` : (stall.blocked_in ?? "")}`,
			),
		),
	);
}
for (const cause of findings.causes) {
	byId("causes").append(
		element(
			"tr",
			{},
			...cells(
				seconds(cause.lost_seconds),
				[cause.kind, ...cause.culprits.map((culprit) => `${culprit.comm} ${culprit.pid}`)].join(", "),
			),
		),
	);
}
onLookChange(draw);
draw();
