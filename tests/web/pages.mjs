// usage: pages.mjs SCENE FILE [SCREENSHOT]: works a page in headless Chromium, and fails on a surprise.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

const [scene, file, screenshot] = process.argv.slice(2);
const browser = await puppeteer.launch({
	executablePath: "/usr/bin/chromium",
	args: ["--no-sandbox", "--disable-background-networking"],
	pipe: true,
});
const page = await browser.newPage();
const surprises = [];
page.on("pageerror", (error) => surprises.push(error.message));
page.on("request", (request) => request.url().startsWith("file:") || surprises.push(request.url()));

const text = (selector) => page.$eval(selector, (found) => found.textContent);
const names = (table) => page.$$eval(`#${table} .name`, (cells) => cells.map((cell) => cell.textContent));
const background = () => page.$eval("body", (body) => getComputedStyle(body).backgroundColor);

const scenes = {
	// Of `known threads`.
	async profile() {
		assert.equal((await names("functions"))[0], "leaf");
		await page.click("#functions tr");
		assert.deepEqual(await names("callers"), ["three_quarters", "one_quarter"]);
		await page.click("#callers tr");
		assert.ok((await names("callees")).includes("leaf"));

		await page.keyboard.press("/");
		await page.keyboard.type("ONE_Q");
		assert.deepEqual(await names("functions"), ["one_quarter"]);
		assert.ok(Math.abs(Number.parseFloat(await text("#legend")) - 25) < 10);
		await page.click("#reset");

		await page.click("#invert");
		await page.click("#flame", { offset: { x: 50, y: 28 } });
		assert.equal(await text("#chosen"), "leaf");
		for (const key of ["ArrowDown", "ArrowRight", "Enter"]) await page.keyboard.press(key);
		assert.equal(await text("#chosen"), "one_quarter");
		await page.keyboard.press("Escape");
		assert.match(await text("#status"), /^100.00%.*all/);
		await page.click("#reset");

		const shown = async () => Number.parseFloat((await text("#summary")).split(": ")[1]);
		const whole = await shown();
		await page.select("#thread", await page.$eval("#thread :nth-child(2)", (option) => option.value));
		assert.ok(Math.abs((await shown()) / whole - 0.5) < 0.2);
		await page.click("#reset");
		const strip = await (await page.$("#strip")).boundingBox();
		await page.mouse.move(strip.x + 1, strip.y + 9);
		await page.mouse.down();
		await page.mouse.move(strip.x + strip.width / 2, strip.y + 9);
		await page.mouse.up();
		assert.ok((await shown()) < 0.9 * whole && (await shown()) > 0.1 * whole);

		await page.click("#headings .name button");
		assert.deepEqual(await names("functions"), (await names("functions")).sort());
		const light = await background();
		await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
		assert.notEqual(await background(), light);
	},
	async hostile() {
		assert.ok((await names("functions")).length);
		assert.equal((await page.$$("script")).length, 2);
		assert.equal((await page.$$("img, b")).length, 0);
	},
	async difference() {
		assert.match(await text("#summary"), /\(\+.* from old to new/);
		assert.equal((await names("functions"))[0], "leaf");
	},
	async health() {
		assert.match(await text("#summary"), /^starved/);
		assert.match(await text("#causes"), /cpu-contention/);
		await page.click("#stalls tr");
	},
	async timing() {
		console.log(await page.evaluate(() => performance.getEntriesByType("navigation")[0].loadEventEnd));
	},
};

try {
	await page.setViewport({ width: 1300, height: 900 });
	await page.goto(pathToFileURL(file).href);
	if (screenshot) await page.screenshot({ path: screenshot });
	await scenes[scene]();
	assert.deepEqual(surprises, []);
} finally {
	await browser.close();
}
