package inspect

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"foldin/internal/namespace"
	"foldin/internal/serde"
	"foldin/internal/store"
	"foldin/internal/stream"
)

// Servers names what the programs would connect to.
type Servers struct {
	Kafka        *stream.Kafka
	ControlTopic string // "" for the namespace's
	Redis        store.Config
	Registry     *serde.Registry // nil for none

	// Optional makes it only a warning that a server cannot be reached, as for a look at a file.
	Optional bool
}

// CheckServers adds what each server says of its version, the user's rights, and its settings.
func (r *Report) CheckServers(ctx context.Context, s Servers) {
	unreachable := Problem
	if s.Optional {
		unreachable = Warning
	}
	n, err := namespace.Open(ctx, s.Redis)
	if err == nil {
		defer n.Close()
		err = r.checkRedis(ctx, n, &s)
	}
	if err != nil {
		r.check(unreachable, "Redis", "%v", err)
	}
	if version, err := s.Kafka.Version(ctx); err != nil {
		r.check(unreachable, "Kafka", "%v", err)
	} else {
		r.check(OK, "Kafka", "%s speaks the protocol of %s", s.Kafka.Address(), version)
		r.checkKafka(ctx, s)
	}
	if registry := s.Registry; registry != nil {
		if err := registry.Check(ctx); err != nil {
			r.check(unreachable, "registry", "%v", err)
		} else {
			r.check(OK, "registry", "%s answers", registry.Address())
		}
	}
}

func (r *Report) checkRedis(ctx context.Context, n *namespace.Namespace, s *Servers) error {
	servers, err := n.Servers(ctx)
	if err != nil {
		return err
	}
	mayRead := true
	for _, server := range servers {
		r.checkMaster(server)
		mayRead = mayRead && len(server.Refused) == 0
	}
	if !mayRead {
		return nil
	}
	followed, err := n.Followed(ctx)
	if err != nil {
		return err
	}
	s.ControlTopic = cmp.Or(s.ControlTopic, followed.Name)
	in, err := n.Intake(ctx)
	if in.Source != nil && !s.Optional && r.Records > 0 && !in.Source.Mapping.Same(r.Mapping) {
		r.check(Warning, "Redis", "namespace %q already reads with `%s`: other flags need foldin source set, or foldin rebuild", n.Name(), in.Source)
	}
	return err
}

func (r *Report) checkMaster(s store.Server) {
	switch {
	case s.Version == "":
		r.check(Warning, "Redis", "%s does not say its version: it needs Redis 7 or later, or Valkey", s.Address)
	case isOldRedis(s.Version):
		r.check(Warning, "Redis", "%s is %s: use Redis 7 or later, or Valkey", s.Address, s.Version)
	default:
		r.check(OK, "Redis", "%s is %s", s.Address, s.Version)
	}
	switch {
	case len(s.Refused) > 0:
		r.check(Problem, "Redis", "the user may not run %s", strings.Join(s.Refused, ", "))
	case s.RightsKnown:
		r.check(OK, "Redis", "the user may run every command that Foldin uses")
	default:
		r.check(Warning, "Redis", "it cannot say what the user may run")
	}
	switch {
	case strings.HasPrefix(s.Policy, "allkeys"):
		r.check(Problem, "Redis", "maxmemory-policy is %s, which would drop players' totals: set it to noeviction", s.Policy)
	case s.Policy == "":
		r.check(Warning, "Redis", "it does not say its maxmemory-policy: make sure that it is noeviction")
	default:
		r.check(OK, "Redis", "maxmemory-policy is %s", s.Policy)
	}
	if s.AppendOnly == "0" {
		r.check(Warning, "Redis", "its append-only file is off, so a restart loses the totals since its last snapshot that Kafka no longer has")
	}
}

func isOldRedis(version string) bool {
	major, _, _ := strings.Cut(strings.TrimPrefix(version, "Redis "), ".")
	n, err := strconv.Atoi(major)
	return err == nil && n < 7
}

func (r *Report) checkKafka(ctx context.Context, s Servers) {
	for i := 0; !s.Optional && i < len(s.Kafka.Each()); i++ {
		r.checkTopic(ctx, s.Kafka.Each()[i])
	}
	switch mayJoin, err := s.Kafka.MayJoin(ctx, s.Redis.Namespace); {
	case err != nil:
		r.check(Warning, "Kafka", "the rights on group %q are not known: %v", s.Redis.Namespace, err)
	case mayJoin:
		r.check(OK, "Kafka", "the user may join group %q", s.Redis.Namespace)
	default:
		r.check(Problem, "Kafka", "the user lacks the right Read on group %q", s.Redis.Namespace)
	}
	name := cmp.Or(s.ControlTopic, stream.DefaultControlTopic(s.Redis.Namespace))
	if err := r.checkControlTopic(ctx, s.Kafka, name); err != nil {
		r.check(Problem, "Kafka", "%v", err)
	}
}

func (r *Report) checkTopic(ctx context.Context, k *stream.Kafka) {
	settings, err := k.Settings(ctx)
	switch policy := settings["cleanup.policy"]; {
	case err != nil || settings == nil:
		r.check(Warning, "Kafka", "the settings of topic %q cannot be read (%v): make sure that its cleanup.policy is delete", k.Topic(), cmp.Or(err, errNoDescribe))
		return
	case strings.Contains(policy, "compact"):
		r.check(Problem, "Kafka", "topic %q is compacted, which loses rounds: set cleanup.policy=delete, or give the consumer --allow-compaction if every record has a key of its own", k.Topic())
	default:
		r.check(OK, "Kafka", "topic %q is not compacted", k.Topic())
	}
	if millis, err := strconv.ParseInt(settings["retention.ms"], 10, 64); err == nil && millis >= 0 && millis < (24*time.Hour).Milliseconds() {
		r.check(Warning, "Kafka", "topic %q keeps records for %v: rounds are lost if the consumers stop for longer", k.Topic(), time.Duration(millis)*time.Millisecond)
	}
}

var errNoDescribe = errors.New("that needs the right DescribeConfigs")

func (r *Report) checkControlTopic(ctx context.Context, k *stream.Kafka, name string) error {
	topic, err := k.Control(name)
	if err != nil {
		return err
	}
	defer topic.Close()
	missing, exists, err := topic.MissingRights(ctx)
	switch {
	case err != nil:
		return err
	case len(missing) > 0:
		r.check(Problem, "Kafka", "the user lacks %s on the control topic %q", strings.Join(missing, " and "), name)
	case !exists:
		r.check(OK, "Kafka", "the user may create the control topic %q, and will need Read and Write on it", name)
	default:
		if _, err := topic.Look(ctx); err != nil {
			return err
		}
		if settings := topic.Deletions(ctx); settings != "" {
			r.check(Problem, "Kafka", "the control topic %q will lose decisions: %s", name, settings)
		} else {
			r.check(OK, "Kafka", "the user may read and write the control topic %q", name)
		}
	}
	return nil
}
