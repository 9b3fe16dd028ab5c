// Draws a tree of boxes from the top down, and moves about in it by pointer and keyboard.
const ROW = 19;
const MOST_ROWS = 1500;

export class FlameGraph {
	// `look` has colour(box, lightness), describe(box) and choose(box).
	constructor(canvas, look) {
		Object.assign(this, { canvas, look });
		canvas.onmousemove = (event) => look.describe(this.boxAt(event) ?? this.cursor);
		canvas.onclick = (event) => this.zoom(this.boxAt(event));
		canvas.onkeydown = (event) => this.onKey(event);
	}

	show(root) {
		this.root = this.focus = this.cursor = root;
		this.draw();
	}

	zoom(box) {
		if (!box) return;
		this.focus = this.cursor = box;
		this.look.choose(box);
		this.draw();
	}

	boxAt({ offsetX, offsetY }) {
		return this.rows[Math.floor(offsetY / ROW)]?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box;
	}

	onKey(event) {
		const row = this.rows[this.cursor.depth] ?? [];
		const place = row.findIndex(({ box }) => box === this.cursor);
		const moves = {
			ArrowLeft: row[place - 1]?.box,
			ArrowRight: row[place + 1]?.box,
			ArrowUp: this.cursor.parent,
			ArrowDown: this.rows[this.cursor.depth + 1]?.find(({ box }) => box.parent === this.cursor)?.box,
		};
		if (event.key === "Enter") this.zoom(this.cursor);
		else if (event.key === "Escape") this.zoom(this.root);
		else if (event.key in moves) {
			event.preventDefault();
			this.cursor = moves[event.key] ?? this.cursor;
			this.draw();
			const frame = this.canvas.parentElement;
			const top = this.cursor.depth * ROW;
			frame.scrollTop = Math.max(Math.min(frame.scrollTop, top), top + ROW - frame.clientHeight);
		}
	}

	layOut(width) {
		this.rows = [];
		for (let box = this.focus; box; box = box.parent) this.rows[box.depth] = [{ box, x: 0, width }];
		const scale = width / this.focus.weight;
		while (this.rows.length < MOST_ROWS) {
			const row = [];
			for (let { box: parent, x } of this.rows.at(-1)) {
				for (const box of parent.children) {
					if (box.weight * scale < 1) break;
					row.push({ box, x, width: box.weight * scale });
					x += box.weight * scale;
				}
			}
			if (!row.length) break;
			this.rows.push(row);
		}
	}

	draw() {
		this.layOut(this.canvas.clientWidth);
		const { pen } = surface(this.canvas, this.rows.length * ROW);
		const ink = theme("--ink");
		const lightness = Number(theme("--light"));
		const letter = pen.measureText("m").width;
		for (const { box, x, width } of this.rows.flat()) {
			const y = box.depth * ROW;
			pen.globalAlpha = box.depth < this.focus.depth ? 0.55 : 1;
			pen.fillStyle = this.look.colour(box, lightness);
			pen.fillRect(x, y, width > 3 ? width - 1 : width, ROW - 1);
			pen.fillStyle = pen.strokeStyle = ink;
			if (box === this.cursor && box !== this.root) pen.strokeRect(x + 0.5, y + 0.5, width - 2, ROW - 2);
			const name = nameOf(box.frame);
			const room = Math.floor((width - 8) / letter);
			if (room > 2) pen.fillText(name.length > room ? `${name.slice(0, room - 1)}…` : name, x + 4, y + 13, width - 8);
		}
		this.look.describe(this.cursor);
	}
}
