// Runs librdkafka's mock cluster until its standard input ends. It prints the brokers' addresses, and then takes one
// command a line and answers each with a line.
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>
#include <stdio.h>

int main(void) {
  char line[512], name[256];
  int a, b;
  rd_kafka_conf_t *conf = rd_kafka_conf_new();
  rd_kafka_conf_set(conf, "log_level", "3", line, sizeof line);
  rd_kafka_mock_cluster_t *cluster = rd_kafka_mock_cluster_new(rd_kafka_new(RD_KAFKA_PRODUCER, conf, line, sizeof line), 2);
  setvbuf(stdout, NULL, _IOLBF, 0);
  puts(rd_kafka_mock_cluster_bootstraps(cluster));
  while (fgets(line, sizeof line, stdin)) {
    int failed = 0;
    if (sscanf(line, "advertise %d %d", &a, &b) == 2) rd_kafka_mock_broker_set_host_port(cluster, a, "127.0.0.1", b);
    else if (sscanf(line, "topic %255s %d", name, &a) == 2) failed = rd_kafka_mock_topic_create(cluster, name, a, 2);
    else if (sscanf(line, "leader %255s %d %d", name, &a, &b) == 3) failed = rd_kafka_mock_partition_set_leader(cluster, name, a, b);
    else if (sscanf(line, "refuse %d %d", &a, &b) == 2) rd_kafka_mock_push_request_errors(cluster, a, 1, b);
    else failed = 1;
    puts(failed ? "failed" : "ok");
  }
  return 0;
}
