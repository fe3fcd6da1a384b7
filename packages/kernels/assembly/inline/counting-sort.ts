import { int, setInt } from './bytes';

// The two halves of a stable counting sort. `places` has an integer for each bucket: after `findFirstPlaces` the place
// of its first item, and once every item has been through `takePlace` in order, the place after its last.

export function findFirstPlaces(bucketOf: usize, count: i32, buckets: i32, places: usize): void {
  memory.fill(places, 0, (<usize>buckets) << 2);
  for (let i = 0; i < count; i++) takePlace(places, int(bucketOf, i));
  for (let bucket = 0, before = 0; bucket < buckets; bucket++) {
    const size = int(places, bucket);
    setInt(places, bucket, before);
    before += size;
  }
}

export function takePlace(places: usize, bucket: i32): i32 {
  const place = int(places, bucket);
  setInt(places, bucket, place + 1);
  return place;
}
