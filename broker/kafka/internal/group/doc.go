// Package group is Pintuan's own Kafka consumer: it speaks the consumer-group protocol and decodes
// fetches itself, over kafka-go's Transport. Package kafka uses it only through [Client], so it can be
// replaced by an implementation on kafka-go's ConsumerGroup and Reader once those are fixed.
//
// # The defects in kafka-go that justify it
//
// Each test below runs kafka-go's own code against a fake broker, and passes while the defect is there.
// When an upgrade makes one fail, its message names the code that can go.
//
// ConsumerGroup is replaced by membership.go and generation.go. The first three defects together
// added up to 8 s to the loss of a broker.
//
//   - One failed heartbeat ends the generation, so a coordinator's failover causes a rebalance:
//     TestConsumerGroupEndsItsGenerationAtOneFailedHeartbeat.
//   - Heartbeats wait behind a slow commit, so the session can expire: TestConsumerGroupQueuesHeartbeatsBehindACommit.
//   - A failed join forgets the member id, and the group waits a session for the old one:
//     TestConsumerGroupForgetsItsMemberIDAfterAFailedJoin.
//   - A commit cannot carry metadata, which a checkpoint needs: TestConsumerGroupCannotCommitMetadata.
//
// The group requests of kafka-go's Client are replaced by coordinator.go.
//
//   - Heartbeat goes to any broker: TestClientSendsAHeartbeatToAnyBroker.
//   - Heartbeat and LeaveGroup report a refusal as success: TestClientTakesARefusedHeartbeatOrLeaveForSuccess.
//   - SyncGroup loses the error code of a refusal: TestClientReportsARefusedSyncAsAnUnexpectedEOF.
//   - OffsetCommit cannot set a retention time, so a stopped group loses its offsets after 7 days:
//     TestClientCannotAskToKeepOffsets.
//   - DescribeGroups fails on a group with a current Java consumer: TestClientCannotDescribeAGroupWithAJavaMember.
//
// Reader and Client.Fetch are replaced by fetcher.go, fetch.go and batch.go.
//
//   - Both deliver the records of aborted transactions: TestReaderAndFetchDeliverAbortedRecords.
//   - Reader delivers transaction markers as messages: TestReaderDeliversTransactionMarkers.
//   - Both report the sender's time on a topic with LogAppendTime: TestReaderAndFetchIgnoreTheBrokersTimestamp.
//   - Reader skips deleted offsets without an error: TestReaderSkipsDeletedOffsetsWithoutAnError.
//   - Reader verifies no checksum: TestReaderDeliversACorruptBatch.
//   - Fetch decompresses a whole reply at once: TestFetchDecompressesAWholeReplyAtOnce.
//   - Fetch drops the throttle time of a throttled reply: TestFetchLosesTheThrottleTime.
//   - Transport reuses a connection that the broker has muted: TestTransportReusesAMutedConnection.
//
// The other files work around no defect. consume.go, reader.go, buffer.go and progress.go provide the
// batches and commits of broker.Reader, and any implementation of [Client] would keep them.
package group
