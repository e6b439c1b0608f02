// Draws charts with Apache ECharts, in the colours of console.css.
import { html } from "./dom.js";

/**
 * @typedef {object} Instance
 * @property {(option: object, how: object) => void} setOption
 * @property {() => void} resize
 * @property {() => void} dispose
 *
 * @typedef {object} Library
 * @property {{init: (element: HTMLElement) => Instance}} echarts
 * @property {{createPolicy: (name: string, rules: object) => void}} [trustedTypes]
 *
 * @typedef {{name: string, points: number[][], hasMarks?: boolean}} Line
 * @typedef {{x: object, y: object, series: object[], format: (y: number) => string}} Contents
 */
const { echarts, trustedTypes } = /** @type {Library} */ (/** @type {unknown} */ (window));

// The content policy forbids setting markup. ECharts sets an empty string, to clear its element.
trustedTypes?.createPolicy("default", {
  createHTML: (/** @type {string} */ markup) => (markup === "" ? "" : null),
});

/** @type {Set<Chart>} */
const charts = new Set();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  for (const chart of charts) chart.draw();
});

/** Frees the charts of a page that the user has left. */
export function disposeCharts() {
  for (const chart of charts) chart.dispose();
}

export class Chart {
  /** @param {string} label */
  constructor(label) {
    this.element = html("div", { class: "chart", role: "img", "aria-label": label });
    /** @type {Instance | undefined} */
    this.instance = undefined;
    /** @type {Contents | undefined} */
    this.contents = undefined;
    this.resizes = new ResizeObserver(() => this.instance?.resize());
  }

  /**
   * @param {Line[]} lines
   * @param {"step" | "time"} across
   * @param {(y: number) => string} format
   */
  showLines(lines, across, format) {
    const series = lines.map(({ name, points, hasMarks }) => ({
      type: "line",
      name,
      data: points,
      showSymbol: hasMarks || points.length === 1,
      symbol: "circle",
      symbolSize: 5,
      lineStyle: { width: 1.6 },
    }));
    const axisPointer = { label: { precision: 0 } };
    const steps = { axisPointer, type: "value", name: "step", nameLocation: "middle", nameGap: 26 };
    const x = across === "time" ? { type: "time" } : { ...steps, max: "dataMax", minInterval: 1 };
    this.contents = { x, y: { scale: across === "step" }, series, format };
    this.draw();
  }

  /**
   * @param {string} name What is counted.
   * @param {[label: string, count: number][]} bars
   */
  showBars(name, bars) {
    this.contents = {
      x: { type: "category", data: bars.map(([label]) => label) },
      y: { minInterval: 1 },
      series: [{ type: "bar", name, data: bars.map(([, count]) => count), barMaxWidth: 36 }],
      format: (count) => count.toLocaleString("en"),
    };
    this.draw();
  }

  draw() {
    // A reply may arrive after the user has left the page.
    if (!this.contents || !this.element.isConnected) return;
    if (!this.instance) {
      this.instance = echarts.init(this.element);
      this.resizes.observe(this.element);
      charts.add(this);
    }
    const { x, y, series, format } = this.contents;
    // ECharts passes an index too, which `format` could take for a setting.
    const formatter = (/** @type {number} */ value) => format(value);
    const style = getComputedStyle(this.element);
    const [text, muted, line, surface] = ["text", "muted", "line", "surface"].map((name) =>
      style.getPropertyValue(`--${name}`),
    );
    const axisLabel = { color: muted, fontSize: 11, interval: 0, hideOverlap: true };
    const isBars = "data" in x;
    const lineStyle = { color: line };
    const option = {
      animation: false,
      color: style.getPropertyValue("--series").split(/,\s*/),
      textStyle: { fontFamily: style.fontFamily, color: muted },
      grid: { left: 4, right: 12, top: isBars ? 8 : 34, bottom: 4 },
      legend: {
        show: !isBars,
        type: "scroll",
        top: 0,
        right: 0,
        itemHeight: 9,
        textStyle: { color: muted },
      },
      tooltip: {
        trigger: "axis",
        renderMode: "richText", // The other mode writes markup.
        confine: true,
        backgroundColor: surface,
        borderColor: line,
        textStyle: { color: text },
        valueFormatter: formatter,
      },
      xAxis: {
        ...x,
        axisLabel: isBars ? { ...axisLabel, width: 40, overflow: "break" } : axisLabel,
        axisLine: { lineStyle, onZero: false },
        splitLine: { show: false },
      },
      yAxis: {
        ...y,
        splitNumber: 4,
        axisLabel: { ...axisLabel, formatter },
        axisLine: { show: false },
        axisTick: { show: false },
        splitLine: { lineStyle },
      },
      series,
    };
    this.instance.setOption(option, { replaceMerge: "series" });
  }

  dispose() {
    this.resizes.disconnect();
    this.instance?.dispose();
    charts.delete(this);
  }
}
