// Moves each center to the mean of the points nearest to it, round after round. Both files have the columns id,x,y,z.
//   millrace run examples/k-means.ts points.csv centers.csv 20
import { mean, readCsv } from 'millrace';

type Point = { id: number; x: number; y: number; z: number };

const readPoints = (path: string) =>
  readCsv(path, { columns: { id: 'number', x: 'number', y: 'number', z: 'number' } });

const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);

const nearest = (point: Point, centers: readonly Point[]) =>
  centers.reduce((best, center) => (distance(point, center) < distance(point, best) ? center : best));

export default ([pointsFile, centersFile, rounds = '20']: string[]) => {
  const points = readPoints(pointsFile);
  return readPoints(centersFile).iterate({ max: Number(rounds) }, (centers) =>
    points
      // There are few centers, so every task gets them all and the points stay where they are.
      .map((point, sets) => ({ ...point, id: nearest(point, sets.centers).id }), { broadcast: { centers } })
      .groupBy('id')
      .aggregate({ x: mean('x'), y: mean('y'), z: mean('z') })
      // A mean is null for no values, but no group is empty.
      .map(({ id, x, y, z }) => ({ id, x: x ?? 0, y: y ?? 0, z: z ?? 0 })),
  );
};
