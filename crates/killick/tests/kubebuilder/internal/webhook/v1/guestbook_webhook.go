// Package v1 has the webhooks of the kind Guestbook.
package v1

import (
	"context"
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	guestbookv1 "example.com/guestbook/api/v1"
)

// SetupGuestbookWebhookWithManager also serves /convert, since the scheme has a hub and a spoke.
func SetupGuestbookWebhookWithManager(manager ctrl.Manager) error {
	return ctrl.NewWebhookManagedBy(manager, &guestbookv1.Guestbook{}).WithValidator(validator{}).Complete()
}

type validator struct{}

func (validator) ValidateCreate(_ context.Context, book *guestbookv1.Guestbook) (admission.Warnings, error) {
	if book.Spec.Pages == 0 {
		return nil, errors.New("a Guestbook needs pages")
	}
	return nil, nil
}

func (v validator) ValidateUpdate(ctx context.Context, _, book *guestbookv1.Guestbook) (admission.Warnings, error) {
	return v.ValidateCreate(ctx, book)
}

func (validator) ValidateDelete(context.Context, *guestbookv1.Guestbook) (admission.Warnings, error) {
	return nil, nil
}
