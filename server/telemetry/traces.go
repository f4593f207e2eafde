package telemetry

import (
	"context"
	"log/slog"
	"os"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"

	"github.com/interlock-mq/interlock/domain/fault"
)

// flushTimeout bounds how long a collector can hold up a shutdown.
const flushTimeout = 3 * time.Second

// StartTracing sends the process's spans to a collector if OpenTelemetry's own variables name one, and otherwise does nothing.
func StartTracing(ctx context.Context, version string, logger *slog.Logger) (stop func(), err error) {
	if os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT") == "" && os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") == "" {
		return func() {}, nil
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { logger.Warn("traces were not sent", "error", err) }))
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "interlock"), attribute.String("service.version", version)), resource.WithFromEnv())
	if err != nil {
		return nil, fault.New(fault.InvalidArgument, "OTEL_RESOURCE_ATTRIBUTES cannot be read: %v", err)
	}
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, fault.New(fault.InvalidArgument, "traces cannot be sent: %v", err).Try("check the variables that start with OTEL_EXPORTER_OTLP")
	}
	provider := trace.NewTracerProvider(trace.WithBatcher(exporter), trace.WithResource(service))
	otel.SetTracerProvider(provider)
	otel.SetTextMapPropagator(propagation.TraceContext{})
	return func() {
		flushing, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		_ = provider.Shutdown(flushing) // The error handler has logged what was lost.
	}, nil
}
