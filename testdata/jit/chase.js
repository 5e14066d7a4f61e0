// For node. It spends its time in chase().
function chase(cell, steps) {
	for (let i = 0; i < steps; i++)
		cell = cell.next; // HOT
	return cell;
}

const count = 1 << 17;
const cells = Array.from({ length: count }, () => ({ next: null }));
cells.forEach((cell, i) => { cell.next = cells[(i * 4097 + 13) % count]; });

let cell = cells[0];
for (const start = process.cpuUsage(); process.cpuUsage(start).user < 400000;)
	cell = chase(cell, 100000);
