// A manager with no controller: a validating and a conversion webhook for the kind Guestbook. It knows nothing of killick.
package main

import (
	"flag"
	"os"

	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	guestbookv1 "example.com/guestbook/api/v1"
	guestbookv2 "example.com/guestbook/api/v2"
	webhookv1 "example.com/guestbook/internal/webhook/v1"
)

func main() {
	options := webhook.Options{Host: "127.0.0.1"}
	flag.StringVar(&options.CertDir, "webhook-cert-path", "", "The folder with tls.crt and tls.key")
	flag.IntVar(&options.Port, "webhook-port", 9443, "The port to serve on")
	flag.Parse()
	ctrl.SetLogger(zap.New())
	if err := run(options); err != nil {
		ctrl.Log.Error(err, "the manager has failed")
		os.Exit(1)
	}
}

func run(options webhook.Options) error {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(guestbookv1.GroupVersion, &guestbookv1.Guestbook{})
	scheme.AddKnownTypes(guestbookv2.GroupVersion, &guestbookv2.Guestbook{})
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		Scheme:        scheme,
		Metrics:       metricsserver.Options{BindAddress: "0"},
		WebhookServer: webhook.NewServer(options),
	})
	if err != nil {
		return err
	}
	if err := webhookv1.SetupGuestbookWebhookWithManager(manager); err != nil {
		return err
	}
	return manager.Start(ctrl.SetupSignalHandler())
}
