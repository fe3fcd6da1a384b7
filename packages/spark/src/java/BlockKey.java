package millrace;

import java.io.Serializable;
import org.apache.spark.Partitioner;

/** Spark's shuffle keeps no order, so each block says where it belongs, and a reader sorts by that. */
record BlockKey(int map, int sequence, int partition) implements Comparable<BlockKey>, Serializable {
  @Override
  public int compareTo(BlockKey other) {
    if (map != other.map) return Integer.compare(map, other.map);
    if (sequence != other.sequence) return Integer.compare(sequence, other.sequence);
    return Integer.compare(partition, other.partition);
  }

  /** Node has already chosen each block's partition. */
  static final class AsChosen extends Partitioner {
    private final int partitions;

    AsChosen(int partitions) {
      this.partitions = partitions;
    }

    @Override
    public int numPartitions() {
      return partitions;
    }

    @Override
    public int getPartition(Object key) {
      return ((BlockKey) key).partition();
    }
  }
}
